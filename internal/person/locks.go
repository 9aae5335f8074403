package person

// Locker gives its caller a name to itself, among all processes that act for the
// person. Two names of one class may share a lock, so take one of each at a time.
type Locker func(class, name string) (unlock func(), err error)

// These classes of lock keep those jobs from overtaking themselves.
const (
	lockWithdrawing = "withdrawing"
	lockSyncing     = "syncing"
)
