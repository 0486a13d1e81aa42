"""Signing keys for the stand-ins. RSA keys are slow to make, so each is made once in a process."""

import functools
import secrets

from joserfc import jwt
from joserfc.jwk import RSAKey


@functools.cache
def _key(name):
    return RSAKey.generate_key(2048)


def unpublished_key():
    """One that is in no stand-in's key set."""
    return _key("unpublished")


def without_nones(mapping):
    return {name: value for name, value in mapping.items() if value is not None}


class Keys:
    """`fetches` counts the requests for the key set."""

    def __init__(self):
        self.published, self.rotations, self.fetches = {}, -1, 0
        self.rotate()

    def rotate(self, *, keep_old=False):
        """From now on it signs with another key, under a new `kid`."""
        self.rotations += 1
        self.kid = secrets.token_hex(8)
        self.published = (self.published if keep_old else {}) | {self.kid: _key(self.rotations)}

    def key_set(self):
        self.fetches += 1
        return {
            "keys": [
                {**key.as_dict(private=False), "kid": kid, "alg": "RS256", "use": "sig"}
                for kid, key in self.published.items()
            ]
        }

    def sign(self, claims, key=None, header=None):
        """Another `key` still signs under the current `kid`. A claim or a header of None is left out."""
        header = without_nones({"alg": "RS256", "kid": self.kid, **(header or {})})
        key = key or self.published[self.kid]
        return jwt.encode(header, without_nones(claims), key, algorithms=[header["alg"]])
