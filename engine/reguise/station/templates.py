"""A template and its key, to and from an enrolment's record."""

import hashlib
import time
from dataclasses import replace

import numpy as np

from reguise.arrays import Array
from reguise.protection.keys import Key
from reguise.protection.layers import rewrap
from reguise.storage.records import Record

PICTURE_BYTES = 36
_STORED = "<f8"


def with_template(record: Record, template: Array, key: Key) -> Record:
    body = template.astype(_STORED).tobytes()
    picture = hashlib.shake_256(body).hexdigest(PICTURE_BYTES)
    head = {**record.head, "shape": template.shape, "picture": picture, "key_issued_at": time.time()}
    return replace(record, head=head, body=body, key=key.to_bytes())


def template_of(record: Record) -> tuple[Array, Key]:
    assert record.body is not None
    assert record.key is not None
    return np.frombuffer(record.body, _STORED).reshape(record.head["shape"]), Key.from_bytes(record.key)


def reissued(record: Record) -> Record:
    """The same enrolment under a new wrap. This needs neither the engine, the person nor the PIN."""
    template, old = template_of(record)
    new = old.reissued()
    return with_template(record, rewrap(template, old.wrap, new.wrap), new)
