"""N-grams as records of word ids: cutting them from text, partitioning, sorting and counting them."""
