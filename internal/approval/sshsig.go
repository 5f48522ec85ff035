package approval

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/pem"
	"errors"

	"golang.org/x/crypto/ssh"
)

// Namespace keeps our signatures apart from those that the same key makes for anything else.
const Namespace = "auscult"

// The format is OpenSSH's PROTOCOL.sshsig.
const (
	magic  = "SSHSIG"
	armour = "SSH SIGNATURE"
)

type envelope struct {
	Version                   uint32
	Key                       []byte
	Namespace, Reserved, Hash string
	Signature                 []byte
}

// covered is what the key signs, or nil for an unknown hash.
func covered(hash, text string) []byte {
	var sum []byte
	switch hash {
	case "sha512":
		sum = new(sha512.Sum512([]byte(text)))[:]
	case "sha256":
		sum = new(sha256.Sum256([]byte(text)))[:]
	default:
		return nil
	}
	return append([]byte(magic), ssh.Marshal(struct {
		Namespace, Reserved, Hash string
		Sum                       []byte
	}{Namespace, "", hash, sum})...)
}

func sign(key ssh.Signer, text string) (string, error) {
	signature, err := key.Sign(rand.Reader, covered("sha512", text))
	if err != nil {
		return "", err
	}
	blob := ssh.Marshal(envelope{1, key.PublicKey().Marshal(), Namespace, "", "sha512", ssh.Marshal(signature)})
	return string(pem.EncodeToMemory(&pem.Block{Type: armour, Bytes: append([]byte(magic), blob...)})), nil
}

// signer returns the key that signed a text. The library refuses a hardware key's signature made without a touch.
func signer(text, armoured string) (ssh.PublicKey, error) {
	malformed := errors.New("it is not an OpenSSH signature for " + Namespace)
	block, _ := pem.Decode([]byte(armoured))
	if block == nil || block.Type != armour {
		return nil, malformed
	}
	var e envelope
	var signature ssh.Signature
	blob, ok := bytes.CutPrefix(block.Bytes, []byte(magic))
	if !ok || ssh.Unmarshal(blob, &e) != nil || e.Version != 1 || e.Namespace != Namespace || ssh.Unmarshal(e.Signature, &signature) != nil {
		return nil, malformed
	}
	key, err := ssh.ParsePublicKey(e.Key)
	data := covered(e.Hash, text)
	if err != nil || data == nil || checkType(key) != nil {
		return nil, malformed
	}
	return key, key.Verify(data, &signature)
}

func isHardware(key ssh.PublicKey) bool {
	return key.Type() == ssh.KeyAlgoSKED25519 || key.Type() == ssh.KeyAlgoSKECDSA256
}

func checkType(key ssh.PublicKey) error {
	if key.Type() != ssh.KeyAlgoED25519 && !isHardware(key) {
		return errors.New("an approver key is Ed25519 or a hardware key, not " + key.Type() + "; make one with auscult approver init")
	}
	return nil
}
