"""What the Intent and lazy frontends share: dtypes, their operators, and symbolic shapes."""
