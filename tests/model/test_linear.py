import json
import subprocess
import sys

import numpy as np
import pytest
from model_cases import ESTIMATORS, NUMBERS, fitted

WITHOUT_SCIKIT_LEARN = """
import json, sys
sys.modules["sklearn"] = None
import numpy as np
from linsep.persist.model_file import read_model

model = read_model(sys.argv[1])
scores = model.scores(model.encode(np.array(json.loads(sys.argv[2]))))
print(json.dumps([scores.tolist(), np.array(model.labels(scores), object).tolist()]))
"""


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_saved_model_predicts_without_scikit_learn(estimator, tmp_path):
    (model := fitted(estimator, "numbers")).save(tmp_path / "model")
    arguments = WITHOUT_SCIKIT_LEARN, tmp_path / "model", json.dumps(NUMBERS.tolist())
    found = json.loads(subprocess.check_output([sys.executable, "-c", *arguments]))
    assert found == [
        model.decision_function(NUMBERS).tolist(),
        np.array(model.predict(NUMBERS), object).tolist(),
    ]
