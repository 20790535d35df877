"""Public, composable PTransforms."""
