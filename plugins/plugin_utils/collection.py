"""The version and location of this collection."""

import os

from .build_id import build_id_of

VERSION = "0.3.0"
COLLECTION = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
BUILD_ID = build_id_of(COLLECTION)
# A binary names its build in these words. The collection uses no binary of another build.
BUILD = f"{VERSION} build {BUILD_ID}"
