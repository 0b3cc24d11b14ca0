"""The shipped parser for houses: from a question as people ask it to a program."""
