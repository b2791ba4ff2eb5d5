// Reads "padding key iv plaintext ciphertext" lines, with the last four in hex. For each it prints
// what CryptoJS or WeCom's package encrypts the plaintext to, and what it decrypts the ciphertext to.
const fs = require("node:fs");
const CryptoJS = require("crypto-js");
const wecom = require("@wecom/crypto");

function withCryptoJS(name, fields) {
  const [key, iv, plaintext, ciphertext] = fields.map((field) => CryptoJS.enc.Hex.parse(field));
  // With an unknown name, the padding is undefined and CryptoJS throws.
  const options = { iv, padding: CryptoJS.pad[name] };
  return [CryptoJS.AES.encrypt(plaintext, key, options).ciphertext, CryptoJS.AES.decrypt({ ciphertext }, key, options)];
}

// WeCom's plaintext is 16 random bytes, the message's length, the message and the receiver's ID.
function withWeCom(fields) {
  const [key, , plaintext, ciphertext] = fields.map((field) => Buffer.from(field, "hex"));
  const encodingAESKey = key.toString("base64").slice(0, -1);
  const end = 20 + plaintext.readUInt32BE(16);
  const encrypted = wecom.encrypt(encodingAESKey, plaintext.toString("utf8", 20, end), plaintext.toString("utf8", end), plaintext.subarray(0, 16));

  const { random, message, id } = wecom.decrypt(encodingAESKey, ciphertext.toString("base64"));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(message));
  return [Buffer.from(encrypted, "base64"), Buffer.concat([random, length, Buffer.from(message + id)])].map((bytes) => bytes.toString("hex"));
}

for (const line of fs.readFileSync(0, "utf8").split("\n").slice(0, -1)) {
  const [name, ...fields] = line.split(" ");
  console.log((name === "WeCom" ? withWeCom(fields) : withCryptoJS(name, fields)).join(" "));
}
