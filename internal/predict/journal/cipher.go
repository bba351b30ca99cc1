package journal

import (
	"bytes"
	"compress/flate"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
)

// encrypt returns a value as JSON that is compressed, and then encrypted with AES-GCM.
func encrypt(key []byte, value any) ([]byte, error) {
	gcm, err := newGCM(key)
	if err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	writer, _ := flate.NewWriter(&compressed, flate.BestSpeed) // It fails only for an unknown level.
	if err := errors.Join(json.NewEncoder(writer).Encode(value), writer.Close()); err != nil {
		return nil, err
	}
	return gcm.Seal(nil, nil, compressed.Bytes(), nil), nil
}

// decrypt reverses encrypt.
func decrypt(key, ciphertext []byte, into any) error {
	gcm, err := newGCM(key)
	if err != nil {
		return err
	}
	compressed, err := gcm.Open(nil, nil, ciphertext, nil)
	if err != nil {
		return err
	}
	return json.NewDecoder(flate.NewReader(bytes.NewReader(compressed))).Decode(into)
}

// derive returns the key for a label, as the controller derives it.
func derive(key []byte, label string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(label))
	return mac.Sum(nil)
}

func newGCM(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
