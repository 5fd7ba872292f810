import pytest
import torch

pytestmark = pytest.mark.slow


def test_nine_in_ten_core_ops_are_covered():
    from op_samples import core_share

    count, lacking = core_share()
    assert count >= 9 * len(lacking)


@pytest.mark.parametrize("part", range(8))
def test_no_sample_of_torchs_is_wrong(part, monkeypatch):
    from op_samples import op_db, outcomes

    monkeypatch.setenv("KOPT_TARGET", "numpy")
    results = [(op.full_name, x) for op, _, x in outcomes(op_db[part::8], torch.float32, 1)]
    assert [each for each in results if each[1] in ("wrong", "failed")] == []
    assert sum(result == "in kopt" for _, result in results) > 30
