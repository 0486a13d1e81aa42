"""The final that this envd can play: the one in its folder, or one that another envd has sent it.

An arena's envds share one private key, which no other service has. The final is encrypted with a key derived
from it, so the scheduler and a worker can carry it between envds but can't read or forge it.
"""

import secrets
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from arena_common.net.rpc import not_now
from arena_grading.record import sealed
from arena_proto.v1.envd_pb2 import Envelope

NONCE_BYTES = 12


class Finals:
    def __init__(self, folder: Path, private_key: bytes) -> None:
        self._folder = folder
        # Derive from the parsed key, since copying the PEM file may change its white space.
        secret = serialization.load_pem_private_key(private_key, None).private_bytes(
            serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        self._cipher = AESGCM(HKDF(hashes.SHA256(), 32, None, b"the final's envelope").derive(secret))
        self._received: sealed.SealedTier | None = None  # in memory only, so no copy stays on a rented disk

    def find(self, digest: str) -> sealed.SealedTier | None:
        if self._received and self._received.digest == digest:
            return self._received
        tier = sealed.read_sealed(self._folder)
        return tier if tier and tier.digest == digest else None

    def wrap(self, digest: str) -> Envelope:
        content = sealed.read_file(self._folder)
        if content is None or sealed.parse(content).digest != digest:
            raise not_now(sealed.MISSING)
        nonce = secrets.token_bytes(NONCE_BYTES)
        return Envelope(nonce=nonce, ciphertext=self._cipher.encrypt(nonce, content, None))

    def take(self, envelope: Envelope) -> None:
        try:
            content = self._cipher.decrypt(envelope.nonce, envelope.ciphertext, None)
        except (InvalidTag, ValueError):
            raise not_now(
                "This envd can't open the final's envelope; give it the same envd.key as the main envd."
            ) from None
        self._received = sealed.parse(content)
