"""Mystery boards, on which a person guesses the rule."""
