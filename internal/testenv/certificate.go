package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// loopbackCertificate returns a certificate that is its own authority, and its key, as PEM.
// client-go's would be RSA, which costs the API server a millisecond for each connection.
func loopbackCertificate() (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "unjam-lab"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	signed, err1 := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	certificate, err2 := cert.EncodeCertificates(&x509.Certificate{Raw: signed})
	key, err3 := keyutil.MarshalPrivateKeyToPEM(private)
	return certificate, key, errors.Join(err1, err2, err3)
}
