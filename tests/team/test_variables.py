import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.team import variables
from moorage.runner.team.variables import BadTemplate

ENV = {"A": "a", "EMPTY": ""}


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("${env.A}-${ env['A'] }-${env.UNSET}.", "a-a-."),
        ("${env.UNSET || env.EMPTY || 'it\\'s'}", "it's"),
        ('${env.EMPTY ?? "x"}${env.UNSET ?? "y"}', "y"),
        ("${env.A ? 'on' : 'off'} ${env.UNSET ? 'on' : env.A === 'a' ? 'a:' : 'b'}", "on a:"),
        ("${(env.UNSET || 'b') != 'b' ? 'x' : '{y}'}", "{y}"),
        ("$A ${A} ${user.name} ${args[0]} ${ $5 ${env.A}", "$A ${A} ${user.name} ${args[0]} ${ $5 a"),
        ("\\${env.A}", "${env.A}"),
    ],
)
def test_prose(text, filled):
    assert variables.prose(text, ENV) == filled


def test_a_setting_takes_every_spelling_and_names_all_that_is_unset():
    assert variables.setting("$A/${A}/${env.A}/$EMPTY/${env.X || 'd'}/$", ENV) == "a/a/a//d/$"
    assert variables.setting("pa\\$word ${env.X || '$A'}", ENV) == "pa$word $A"
    with pytest.raises(BadTemplate, match="cannot evaluate"):
        variables.setting("${X:-default}", ENV)
    assert variables.required("pa$word ${env.A}", ENV) == "pa$word a"
    with pytest.raises(BadTemplate) as caught:
        variables.setting("$X ${env.Y}", ENV)
    assert caught.value.args == ("the variable X is not set", "the variable Y is not set")


@pytest.mark.parametrize("text", ["${env.A.toUpperCase()}", "${env.A ? 'x'}", "${shell({cmd: 'a'})}", "!shell(cmd=a)"])
def test_what_only_javascript_could_do_is_refused(text):
    with pytest.raises(BadTemplate):
        variables.command(text, ENV)


@given(st.text("$A{}\\.env'", max_size=12))
def test_a_value_is_never_expanded_again(value):
    assert variables.setting("$V ${env.V}", {**ENV, "V": value}) == f"{value} {value}"
    assert variables.command("${args.join('+')}", ENV, [value, "${env.A}"]) == value + "+${env.A}"


_PIECES = ["${", "}", "env.A", "env.U", "args", "[0]", "||", "??", "?", ":", "(", ")", "'", "'x'", "==", " ", "\\", "$"]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_any_template_gives_text_or_a_fault(text):
    for expand in (variables.prose, variables.setting, variables.command):
        with contextlib.suppress(BadTemplate):
            assert isinstance(expand(f"${{env.A {text}}}{text}", ENV), str)
