"""The operator's private keys: a PEM file for each, named for its role and id."""

from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from securesystemslib.signer import CryptoSigner

from edge.errors import InputError
from edge.formats.text import make_folder, replacing


class Keys:
    def __init__(self, folder: Path, repository: Path) -> None:
        if folder.resolve().is_relative_to(repository.resolve()):
            raise InputError(
                f"{folder} is inside the repository, which anyone may read; keep the keys elsewhere"
            )
        self.folder = folder

    def signers(self, role: str) -> list[CryptoSigner]:
        return [_signer(path) for path in sorted(self.folder.glob(f"{role}-*.pem"))]

    def generate(self, role: str) -> CryptoSigner:
        signer = CryptoSigner.generate_ed25519()
        make_folder(self.folder, 0o700)
        with replacing(self._path(role, signer.public_key.keyid), 0o600) as file:
            file.write(signer.private_bytes.decode())
        return signer

    def retire(self, role: str, keyid: str) -> None:
        """Not deleted, in case it was only a copy of the repository that was given new keys."""
        if (path := self._path(role, keyid)).exists():
            (self.folder / "retired").mkdir(0o700, exist_ok=True)
            path.rename(self.folder / "retired" / path.name)

    def _path(self, role: str, keyid: str) -> Path:
        return self.folder / f"{role}-{keyid[:16]}.pem"


def _signer(path: Path) -> CryptoSigner:
    try:
        return CryptoSigner(load_pem_private_key(path.read_bytes(), None))
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a private key with no passphrase; restore it") from None
