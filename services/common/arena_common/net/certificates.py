"""Issues the certificates for mutual TLS. A certificate's name is its holder's role."""

import shutil
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from arena_common.errors import ArenaError
from arena_common.files import write_private

ROLES = ("admin", "envd", "gateway", "registry", "sandboxd", "scheduler", "worker")
DATABASE = "postgres"  # no role: PostgreSQL shows this one to its clients
AUTHORITY = "authority"
LIFETIME = timedelta(days=3650)


def issue_certificates(folder: Path, roles: Sequence[str] = ROLES) -> None:
    """Give every role a key and a certificate, unless they all have one."""
    if all((folder / f"{name}.crt").exists() for name in (*roles, AUTHORITY)):
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / f"{AUTHORITY}.crt").unlink(missing_ok=True)
    # The authority's key is never saved, so nobody can mint another role later.
    signer = ec.generate_private_key(ec.SECP256R1())
    for role in roles:
        key = ec.generate_private_key(ec.SECP256R1())
        uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        draft = _draft(role, key).add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(role)]), critical=False)
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        write_private(folder / f"{role}.key", pem)
        write_private(folder / f"{role}.crt", _sign(draft, signer))
    write_private(folder / f"{AUTHORITY}.crt", _sign(_draft(AUTHORITY, signer), signer))


def issue_role_folders(folder: Path) -> bool:
    """A folder for each holder, with only what it needs. False if they are all there already."""
    holders = (*ROLES, DATABASE)
    if all((folder / holder / name).is_file() for holder in holders for name in _files_of(holder)):
        return False
    if folder.exists() and any(folder.iterdir()):
        raise ArenaError(
            f"{folder} is not empty, and is not a whole set of certificates; empty it, or give a new folder."
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as together:
        issue_certificates(Path(together), holders)
        for holder in holders:
            (folder / holder).mkdir(mode=0o700)
            for name in _files_of(holder):
                shutil.copy(Path(together, name), folder / holder)
    return True


def _files_of(holder: str) -> tuple[str, ...]:
    return f"{AUTHORITY}.crt", f"{holder}.crt", f"{holder}.key"


def _draft(name: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        issuer_name=x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, AUTHORITY)]),
        subject_name=x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + LIFETIME,
    ).add_extension(x509.BasicConstraints(ca=name == AUTHORITY, path_length=None), critical=True)


def _sign(draft: x509.CertificateBuilder, signer: ec.EllipticCurvePrivateKey) -> bytes:
    return draft.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
