import os
from pathlib import Path

import pytest

from planproof_core import jsontext
from planproof_core.errors import BadInput
from planproof_core.files import check_room


def test_a_folder_that_takes_no_file_is_refused_at_once():
    with pytest.raises(BadInput, match="Cannot write in /proc"):
        check_room(Path("/proc"))  # not even root may write there


def test_a_check_for_room_makes_the_folder_and_leaves_nothing_in_it(tmp_path):
    check_room(tmp_path / "new/out")
    assert os.listdir(tmp_path / "new/out") == []


def test_a_repeated_key_is_named_however_many_keys_come_before_it():
    keys = [*range(200_000), 199_999]  # a search that compares each with each would take many minutes
    with pytest.raises(BadInput, match="'199999' appears twice"):
        jsontext.loads("{" + ",".join(f'"{key}":0' for key in keys) + "}", "It")
