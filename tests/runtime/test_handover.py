from threadhost.model.content import text_block
from threadhost.model.handover import MAX_CHARACTERS, hand_over
from threadhost.model.thread import Text, Turn


def exchange(number, answer, status="completed", started_at=1.0):
    prompt = [text_block(f"question {number}.")]
    turn = Turn(
        id=str(number), index=number, prompt=prompt, origin="cli", created_at=0, status=status, started_at=started_at
    )
    return turn, [Text(text=answer), Text(kind="thought", text="private")] if answer else []


def test_it_keeps_the_newest_turns_in_order_within_the_size():
    record = hand_over(exchange(number, "x" * 50_000) for number in reversed(range(100)))
    assert len(record) < MAX_CHARACTERS + 1000
    assert record.index("left out") < record.index("question 98.") < record.index("question 99.")
    assert "question 0." not in record
    assert "private" not in record


def test_prompts_that_never_ran_are_left_out():
    assert (
        hand_over([exchange(2, "", "queued"), exchange(1, "", "running"), exchange(0, "", "cancelled", None)]) is None
    )
