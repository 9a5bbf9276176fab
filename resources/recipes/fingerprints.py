"""Store what the models in REGUISE_MODELS compute for fixed inputs. From the `resources` folder:

python -m recipes.fingerprints
"""

import json

from reguise.models.fingerprints import INPUTS, fingerprint
from reguise_resources import FINGERPRINTS


def main() -> None:
    outputs = {model.name: fingerprint(model, model.require()).round(5).tolist() for model in INPUTS}
    FINGERPRINTS.write_text(json.dumps(outputs) + "\n")


if __name__ == "__main__":
    main()
