"""The one reader: paths, to files, to chunks of whole records, to blocks of text."""
