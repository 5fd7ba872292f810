"""The notations. Each builds its own dialect and knows no target."""
