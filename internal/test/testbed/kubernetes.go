//go:build unix

package testbed

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

// A KubeCluster is a real API server with the real Job controller and garbage collector. It has
// no scheduler and no kubelet, so a test plays those.
type KubeCluster struct {
	Kubeconfig string
	url, token string
	http       http.Client
}

// Kubernetes starts a cluster that lasts as long as the test.
func Kubernetes(t testing.TB) *KubeCluster {
	t.Helper()
	dir, etcdPort, port := t.TempDir(), freePort(t), freePort(t)
	write := func(name string, content []byte) string {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return filepath.Join(dir, name)
	}
	etcd := "http://127.0.0.1:" + etcdPort
	daemon(t, listening(etcdPort), "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", "http://127.0.0.1:"+freePort(t))

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	check(t, err)
	keyFile := write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
	k := &KubeCluster{url: "https://127.0.0.1:" + port, token: rand.Text()}
	k.http.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	daemon(t, func() error { return k.Call(http.MethodGet, "/api/v1/namespaces/default", nil, nil) }, "kube-apiserver",
		"--etcd-servers", etcd, "--cert-dir", dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port,
		"--token-auth-file", write("tokens", []byte(k.token+",admin,admin,system:masters\n")),
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile, "--service-account-issuer", k.url,
		"--service-cluster-ip-range", "10.0.0.0/24", "--endpoint-reconciler-type", "none",
		"--disable-admission-plugins", "ServiceAccount", "--kubelet-preferred-address-types", "InternalIP")

	k.Kubeconfig = write("kubeconfig", fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": "apiserver.crt"}}],
		"users": [{"name": "test", "user": {"token": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`, k.url, k.token))
	daemon(t, func() error { return nil }, "kube-controller-manager", "--kubeconfig", k.Kubeconfig,
		"--controllers", "job,garbagecollector", "--leader-elect=false", "--secure-port", "0")
	return k
}

// Call calls the API server as its administrator. A PATCH is a JSON merge patch.
func (k *KubeCluster) Call(method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, k.url+path, &body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+k.token)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := k.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s", method, path, reply)
	}
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(reply, out)
}
