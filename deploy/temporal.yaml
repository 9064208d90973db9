# Temporal's dynamic configuration.

# The version check sends requests to the internet.
frontend.enableServerVersionCheck: [{value: false}]
# Without fairness, one user's large study starves another user's small one.
matching.enableFairness: [{value: true}]
# Fairness applies only within a partition, and one partition is enough for a team.
matching.numTaskqueueReadPartitions: [{value: 1}]
matching.numTaskqueueWritePartitions: [{value: 1}]
# The defaults are tuned for a cluster and would add tens of milliseconds to each step.
history.transferProcessorMaxPollRPS: [{value: 500}]
history.workflowIdReuseMinimalInterval: [{value: 0s}]
