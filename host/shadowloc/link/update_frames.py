"""The sealed frames of an update. The host seals them, so nobody can with the sink's port alone."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from shadowloc.errors import ShadowlocError
from shadowloc.link._wire import ffi, lib
from shadowloc.link.wire import pack, unpack

_TEXT_AT = ffi.offsetof("update_frame_t", "text")
_TAG_BYTES = ffi.sizeof("update_frame_t") - _TEXT_AT - lib.UPDATE_TEXT_BYTES
_LAST_NUMBER = 0xFFFF


class Sealer:
    """For one epoch, which must have no other."""

    def __init__(self, key: bytes, epoch: bytes) -> None:
        self._key = key
        self._ccm = AESCCM(key, _TAG_BYTES)
        self._epoch = bytes([epoch[0] ^ lib.UPDATE_EPOCH_BIT]) + epoch[1:]
        self._number = 0

    def seal_order(self, text: bytes) -> bytes:
        if self._number == _LAST_NUMBER:
            raise ShadowlocError("too few frames reach the nodes for an update; `host doctor` tells why")
        self._number += 1
        start = pack("update_frame_t", header=lib.UPDATE_ORDER, number=self._number)[:_TEXT_AT]
        text = text.ljust(lib.UPDATE_TEXT_BYTES, b"\0")
        return start + self._ccm.encrypt(self._nonce(self._number, 0), text, None)

    def open_answer(self, frame: bytes) -> tuple[int, bytes] | None:
        """The rank and the text, if this is a node's answer to the last order."""
        sender = unpack("update_frame_t", frame).number & 0xFF
        if not sender & lib.AIR_TICKET_MASK:  # or an order would pass for its own answer
            return None
        try:
            text = self._ccm.decrypt(self._nonce(self._number, sender), frame[_TEXT_AT:], None)
        except InvalidTag:
            return None
        return sender & lib.AIR_RANK_MASK, text

    def mac(self, program: bytes, slot: int) -> bytes:
        """CCM's CBC-MAC, of whole blocks. Only a sealed order carries it."""
        first = bytes([lib.UPDATE_MAC_FLAGS]) + self._nonce(0, slot) + len(program).to_bytes(2, "big")
        chain = Cipher(algorithms.AES(self._key), modes.CBC(bytes(lib.UPDATE_MAC_BYTES))).encryptor()
        return chain.update(first + program)[-lib.UPDATE_MAC_BYTES :]

    def _nonce(self, number: int, sender: int) -> bytes:
        return self._epoch + number.to_bytes(4, "little") + bytes([sender])
