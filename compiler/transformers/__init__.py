"""kopt's attention and recurrences inside Hugging Face `transformers`."""

from ._attention import register
from ._recurrences import use_recurrences

__all__ = ["register", "use_recurrences"]
