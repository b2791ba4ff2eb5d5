"""Reads "key iv plaintext ciphertext" lines in hex. For each it prints what
cryptography encrypts the plaintext to, and what it decrypts the ciphertext to."""

import sys

from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

PKCS7 = padding.PKCS7(128)

for line in sys.stdin:
    key, iv, plaintext, ciphertext = map(bytes.fromhex, line.rstrip("\n").split(" "))
    cipher = Cipher(algorithms.AES(key), modes.CBC(iv))
    padder, unpadder = PKCS7.padder(), PKCS7.unpadder()
    encrypted = cipher.encryptor().update(padder.update(plaintext) + padder.finalize())
    decrypted = unpadder.update(cipher.decryptor().update(ciphertext)) + unpadder.finalize()
    print(encrypted.hex(), decrypted.hex())
