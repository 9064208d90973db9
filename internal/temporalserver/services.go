package temporalserver

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/rpc/encryption"
	"go.temporal.io/server/common/testing/freeport"
	schema "go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
)

// Namespace is the server's only namespace.
const Namespace = "default"

const loopback, clusterName = "127.0.0.1", "active"

// startServices starts Temporal's services on a new in-memory SQLite database, and returns the frontend's address. All
// durable state is in the artifact store; with a persistent database, the activities of a killed process would be retried
// only after their timeouts. Every port requires mutual TLS with tlsConfig.
func startServices(logger *zap.Logger, tlsConfig *tls.Config) (server temporal.Server, address string, err error) {
	database := &config.SQL{
		PluginName:        sqlite.PluginName,
		DatabaseName:      rand.Text(),
		ConnectAttributes: map[string]string{"mode": "memory", "cache": "shared"},
	}
	namespace, err := schema.NewNamespaceConfig(clusterName, Namespace, false /* global */, nil /* search attributes */)
	if err != nil {
		return nil, "", err
	}
	if err := schema.CreateNamespaces(database, namespace); err != nil {
		return nil, "", err
	}
	// The worker service gets an address but is not started: isosweep does not need it, and it takes a second to stop.
	startedServices := []string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}
	services, hosts := map[string]config.Service{}, map[primitives.ServiceName]static.Hosts{}
	for _, name := range append(startedServices, string(primitives.WorkerService)) {
		// The port is left in TIME_WAIT, so the kernel assigns it to no other socket before the server binds it.
		port := freeport.MustGetFreePort()
		services[name] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(fmt.Sprintf("%s:%d", loopback, port))
	}
	address = hosts[primitives.FrontendService].Self
	server, err = temporal.NewServer(
		temporal.WithConfig(newServerConfig(database, services, address)),
		temporal.ForServices(startedServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithTLSConfigFactory(&encryption.FixedTLSConfigProvider{
			FrontendServerConfig: tlsConfig, FrontendClientConfig: tlsConfig,
			InternodeServerConfig: tlsConfig, InternodeClientConfig: tlsConfig,
		}),
		temporal.WithLogger(log.NewZapLogger(logger)),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithDynamicConfigClient(dynamicconfig.StaticClient{
			dynamicconfig.EnableServerVersionCheck.Key():      false, // It would contact the internet.
			dynamicconfig.EnableParentClosePolicyWorker.Key(): false,
			// The default caches would fill with closed workflows for an hour.
			dynamicconfig.HistoryCacheHostLevelMaxSize.Key(): 1000,
			dynamicconfig.XDCCacheMaxSizeBytes.Key():         1 << 20,
			// With this check, deletions wait for a checkpoint of the task queue and their backlog grows. See minClosedAge.
			dynamicconfig.TransferProcessorEnsureCloseBeforeDelete.Key(): false,
			// The defaults suit a cluster, and would add tens of milliseconds to each step.
			dynamicconfig.TransferProcessorMaxPollRPS.Key():         500,
			dynamicconfig.TimerProcessorMaxTimeShift.Key():          50 * time.Millisecond,
			dynamicconfig.WorkflowIdReuseMinimalInterval.Key():      time.Duration(0),
			dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
			dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		}),
	)
	if err != nil {
		return nil, "", err
	}
	return server, address, server.Start()
}

func newServerConfig(database *config.SQL, services map[string]config.Service, address string) *config.Config {
	return &config.Config{
		Global: config.Global{Membership: config.Membership{BroadcastAddress: loopback}},
		Persistence: config.Persistence{
			DefaultStore: "sqlite", VisibilityStore: "sqlite", NumHistoryShards: 1,
			DataStores: map[string]config.DataStore{"sqlite": {SQL: database}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address}},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		Services:            services,
		PublicClient:        config.PublicClient{HostPort: address},
	}
}
