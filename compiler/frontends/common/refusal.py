"""What a rule raises where it cannot know the user's line."""


class Refusal(Exception):
    """A broken rule, before the tracer has added where in the user's text it is."""
