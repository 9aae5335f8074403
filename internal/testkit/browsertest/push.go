package browsertest

import (
	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/serviceworker"
)

// BeforeEachPage runs a script in every page that is opened from now on, before its own.
func (b *Browser) BeforeEachPage(script string) {
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
}

// AllowPush lets pages show notifications. One that subscribes is given this
// subscription, as JSON, so that Chromium never calls a real push service.
func (b *Browser) AllowPush(subscription string) {
	b.t.Helper()
	b.BeforeEachPage(`{
		const given = ` + subscription + `;
		const subscription = {endpoint: given.endpoint, toJSON: () => given, unsubscribe: async () => localStorage.removeItem("pushKey")};
		PushManager.prototype.subscribe = async options => (localStorage.pushKey = options.applicationServerKey, subscription);
		PushManager.prototype.getSubscription = async () => localStorage.pushKey ? subscription : null;
	}`)
	call(b, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "notifications"}, Setting: browser.PermissionSettingGranted,
	})
}

// Notification is one that a service worker shows. URL is from its data.
type Notification struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	URL   string `json:"url"`
}

// DeliverPush hands a message to the page's service worker, and returns the notification that comes of it.
func (b *Browser) DeliverPush(data []byte) Notification {
	b.t.Helper()
	origin := Eval[string](b, `navigator.serviceWorker.ready.then(() => location.origin)`)
	call(b, serviceworker.Enable, cdp.Empty{})
	// A fresh Chromium numbers its registrations from zero.
	call(b, serviceworker.DeliverPushMessage, serviceworker.DeliverPushMessageParams{Origin: origin, RegistrationID: "0", Data: string(data)})
	return Eval[Notification](b, `(async () => {
		const registration = await navigator.serviceWorker.ready;
		for (;;) {
			// Asking while a notification is still being shown can make Chromium forget it.
			await new Promise(resolve => setTimeout(resolve, 500));
			const [shown] = await registration.getNotifications();
			if (!shown) continue;
			shown.close();
			return {title: shown.title, body: shown.body, url: shown.data.url};
		}
	})()`)
}
