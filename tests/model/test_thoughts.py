import time

import pytest

from relay.model.thoughts import without_thoughts

FULL = "The disk is full."


@pytest.mark.parametrize(
    "text",
    [
        "<think>They seem confused.</think>{}",
        "{}</think>",
        "{}\n</think>\n</think>\n",
        "They seem confused.\n</think>\n\n{}",
        "they seem confused </think> {}",
        "{}\n<think>Or is it the",
        '<THINKING mode="deep">\r\nHm.\r\n</THINKING >\r\n{}',
        "<seed:think>Hm.</seed:think>{}<think/>",
        "<reasoning>Hm.</reasoning>The disk <thought>or the pool?</thought>is full.",
        "<thinking>Hm.</think>{}",
        "{}<thinking>Hm.<reflection>No.</reflection>Yes.</thinking>",
        "<think>Hm.<think>No.</think>Yes.</think>{}",
        "<think>They ask of `</think>`, in\n```\n</think>\n```\nso.</think>{}",
        "<think>\nHm.\n</think>\n<answer>\n{}\n</answer>",
        "<think>Hm.</think><response>{}",
        "<|begin_of_thought|>Hm.<|end_of_thought|>\n<|begin_of_solution|>{}<|end_of_solution|>",
        "[THINK]Hm.[/THINK]{}",
        "◁think▷Hm.◁/think▷{}",
        "<|begin_of_thought|>Hm.<|end_of_thought|>{}",
        "<|channel>thought\nHm.<channel|>{}",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>{}",
    ],
)
def test_thoughts_go_however_they_are_tagged(text):
    assert without_thoughts(text.format(FULL)) == FULL


@pytest.mark.parametrize(
    "text",
    [
        "The parser drops `<think>` and keeps ``</think>``.",
        "Like this:\n```xml\n<think>Hm.</think>\n```\nand\n~~~\n</think>\n~~~\n",
        "1. Send:\n   ````\n   ```\n   <think>\n   ```\n   ````",
        "The log has a stray </think> in it, and no <think>.",
        "  A <thinker> is no tag, nor [think] or a <think tank>.\n",
    ],
)
def test_a_tag_that_is_spoken_of_stays(text):
    assert without_thoughts(text) == text
    assert without_thoughts(f"<think>A stray ` here.</think>{text}") == text.strip()


@pytest.mark.parametrize("piece", ["a <think> b", "<think>a</thought>", "~~~a", "` ``"])
def test_a_model_that_repeats_itself_is_read_quickly(piece):
    started = time.process_time()
    without_thoughts(piece * 10_000)
    assert time.process_time() - started < 1


def test_an_open_fence_in_a_thought_hides_nothing():
    assert without_thoughts("<think>Try\n```\ndf</think>Run\n```\ndf -h\n```") == "Run\n```\ndf -h\n```"
