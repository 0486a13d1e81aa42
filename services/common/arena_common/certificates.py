"""Issues the certificates for mutual TLS. A certificate's name is its holder's role."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from arena_common.files import write_private

ROLES = ("admin", "envd", "gateway", "registry", "sandboxd", "scheduler", "worker")
AUTHORITY = "authority"
LIFETIME = timedelta(days=3650)


def issue_certificates(folder: Path) -> None:
    """Give every role a key and a certificate, unless they all have one."""
    if all((folder / f"{name}.crt").exists() for name in (*ROLES, AUTHORITY)):
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / f"{AUTHORITY}.crt").unlink(missing_ok=True)
    # The authority's key is never saved, so nobody can mint another role later.
    signer = ec.generate_private_key(ec.SECP256R1())
    for role in ROLES:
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
