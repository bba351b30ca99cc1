"""The version and location of this collection."""

import os

VERSION = "0.3.0"
COLLECTION = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
