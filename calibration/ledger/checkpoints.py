"""A signed statement of where a chain ended, to be kept out of the database's reach."""

import hashlib
from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field

from sprout_core.schemas import Schema


class Checkpoint(Schema, frozen=True):
    project: str
    length: int = Field(ge=1)
    head: str
    signed_at: str
    public_key: str = Field(pattern=r"^[0-9a-f]{64}$", description="Ed25519.")
    signature: str = Field(pattern=r"^([0-9a-f]{128})?$")

    @property
    def statement(self) -> bytes:
        lines = ["sprout checkpoint", self.project, str(self.length), self.head, self.signed_at]
        return "\n".join(lines).encode()

    def is_signed(self) -> bool:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.public_key))
        try:
            key.verify(bytes.fromhex(self.signature), self.statement)
        except InvalidSignature:
            return False
        return True


def sign_checkpoint(project: str, length: int, head: str, *, secret: str) -> Checkpoint:
    seed = hashlib.sha256(f"sprout checkpoint key\n{secret}".encode()).digest()
    key = Ed25519PrivateKey.from_private_bytes(seed)
    unsigned = Checkpoint(
        project=project,
        length=length,
        head=head,
        signed_at=datetime.now(UTC).isoformat(timespec="seconds"),
        public_key=key.public_key().public_bytes_raw().hex(),
        signature="",
    )
    return unsigned.model_copy(update={"signature": key.sign(unsigned.statement).hex()})
