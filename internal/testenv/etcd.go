package testenv

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/util/retry"
)

// PutInEtcd stores a value behind the API server's back, at a tenth of the cost of a create.
// It tries a few times, because a busy etcd lets a write time out.
func (l *ControlPlane) PutInEtcd(ctx context.Context, key string, value []byte) error {
	return retry.OnError(retry.DefaultRetry, func(error) bool { return ctx.Err() == nil },
		func() error { return l.put(ctx, key, value) })
}

func (l *ControlPlane) put(ctx context.Context, key string, value []byte) error {
	const flag = "--etcd-servers="
	server := l.serverArgs[slices.IndexFunc(l.serverArgs, func(arg string) bool { return strings.HasPrefix(arg, flag) })]
	body, _ := json.Marshal(map[string][]byte{"key": []byte(key), "value": value}) // Bytes cannot fail.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server[len(flag):]+"/v3/kv/put", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := etcdClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("put %s: etcd answered %s", key, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(&struct{}{})
}

var etcdClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
