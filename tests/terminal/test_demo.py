import pytest

from moorage.runner.events import End, Exit, Failure, Text
from moorage.runner.prompts import Prompt, Said
from moorage.runner.terminal.agent import demo_agent
from tests.driving import driving, workplace

pytestmark = pytest.mark.anyio


async def test_all_that_the_greeting_offers(tmp_path):
    async with driving(demo_agent(workplace(tmp_path, "strict"), width=67, height=40)) as demo:
        greeting = (await demo.until()).view
        assert all(word in greeting for word in ("wait", "count", "ask", "recall", "fail", "crash"))
        told = await demo.turn("/hello", literal=True, system="Be brief.", history=(Said("user", "earlier"),))
        assert (told.text, told.view) == ("You said: /hello", "You said: /hello")
        assert (await demo.turn("wait 0.1")).text == "Waited 0.1 s."
        counted = await demo.turn("count 60")
        assert counted.text.split("\n") == [str(n) for n in range(1, 61)] and len(counted.of(Text)) > 1
        for answer, reply in [("allow", "Allowed."), ("deny", "Denied.")]:
            assert (await demo.turn("ask"))[-1].kind == "permission"
            demo.transport.answer(answer)
            assert (await demo.until()).view.startswith(reply)
        recalled = (await demo.turn("recall")).text
        assert "Be brief." in recalled and "earlier" in recalled and recalled.endswith("- ask\n- ask")
        assert (await demo.turn("fail"))[-1] == Failure("The demo agent failed, as you asked.")
        assert (last := (await demo.turn("crash"))[-1]) == Exit(last.message, 3)


@pytest.mark.parametrize("asking", [False, True])
async def test_interrupt(tmp_path, asking):
    async with driving(demo_agent(workplace(tmp_path))) as demo:
        await demo.until()
        demo.transport.send(Prompt("ask" if asking else "count 9999999"))
        await (demo.until() if asking else demo.until(Text))
        demo.transport.interrupt()
        assert (await demo.until())[-1] == End("interrupted")
        assert (await demo.turn("still here")).text == "You said: still here"
