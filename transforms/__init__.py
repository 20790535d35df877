"""Public, composable PTransforms, one module a subject."""
