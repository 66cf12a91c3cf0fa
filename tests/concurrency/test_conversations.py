from pi_web_research.concurrency.conversations import CAPACITY, Conversations


def test_the_conversation_used_longest_ago_is_forgotten():
    states = Conversations(lambda: ["new"])
    for number in range(CAPACITY):
        states.use(str(number)).append(number)
    states.use("0")
    assert states.peek("unknown") == ["new"]
    assert states.peek("1") == ["new", 1]
    states.use("one more")
    assert [states.peek(name) for name in "012"] == [["new", 0], ["new"], ["new", 2]]
