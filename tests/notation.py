"""A short way to write what a question means, as in `Color(Sofa(In(Bedroom)))`. It leaves out articles and number."""

import ast


def written(text):
    """Nested tuples, in which the order of arguments does not count."""

    def term(node):
        return _term(node.func.id, *map(term, node.args)) if isinstance(node, ast.Call) else _term(node.id)

    return term(ast.parse(text, mode="eval").body)


def noted(meaning):
    """A `Meaning` as `written` gives it."""
    return _term(meaning.ask, _phrase(meaning.subject), *map(_condition, meaning.claims))


def _phrase(phrase):
    own = _term(phrase.noun.removeprefix("any "), *map(_condition, phrase.conditions))
    others = [_phrase(phrase.other)] if phrase.other else []
    return _term(phrase.quantifier, own, *others) if phrase.quantifier else own


def _condition(condition):
    term = _term(f"{'has' * condition.inverse}{condition.name}", *map(_phrase, condition.others))
    return _term("not", term) if condition.negated else term


def _term(name, *arguments):
    return name.lower().replace(" ", ""), *sorted(arguments)
