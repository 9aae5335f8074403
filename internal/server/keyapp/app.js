// An element with data-push has parts marked data-when, of which the one for this browser is shown:
//   install: on iOS, push needs the app to be on the home screen
//   unable, blocked, off, on
// It stays hidden if it has no such part. With data-optional, it can be put away for a month.
const box = document.querySelector("[data-push]");
const putAway = "notifications put away", month = 30 * 24 * 3600 * 1000;

async function idOf(subscription) {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(subscription.endpoint));
  return btoa(String.fromCharCode(...new Uint8Array(hash))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

async function findState() {
  const registering = navigator.serviceWorker?.register("/worker.js").catch(() => {});
  // Only Safari has this member, and only on a touch screen does it keep push for installed apps.
  if (navigator.standalone === false && navigator.maxTouchPoints > 0) return "install";
  const registration = await registering;
  if (!registration?.pushManager || !window.Notification) return "unable";
  if (Notification.permission === "denied") return "blocked";
  const subscription = await registration.pushManager.getSubscription();
  const id = subscription && await idOf(subscription);
  if (!id || !box.dataset.phones.split(" ").includes(id)) return "off";
  box.querySelectorAll("[name=id]").forEach(field => field.value = id);
  return "on";
}

function show(state) {
  const parts = [...box.querySelectorAll("[data-when]")];
  parts.forEach(part => part.hidden = part.dataset.when !== state);
  box.hidden = parts.every(part => part.hidden);
}

async function turnOn(form) {
  // A phone allows this question only straight after a tap.
  if (await Notification.requestPermission() !== "granted") {
    throw new Error("Notifications were not allowed. You can allow them in this phone's or browser's settings.");
  }
  const {pushManager} = await navigator.serviceWorker.ready;
  // One that the home does not list has ended, or is someone else's.
  await (await pushManager.getSubscription())?.unsubscribe();
  form.elements.subscription.value = JSON.stringify(await pushManager.subscribe({userVisibleOnly: true, applicationServerKey: box.dataset.push}));
  form.submit();
}

if (box) {
  box.addEventListener("submit", event => {
    const form = event.target;
    if (!form.elements.subscription) return;
    event.preventDefault();
    event.submitter.disabled = true;
    turnOn(form).catch(error => {
      event.submitter.disabled = false;
      Object.assign(form.querySelector("[role=alert]"), {textContent: error.message, hidden: false});
    });
  });
  box.querySelector("[data-put-away]")?.addEventListener("click", () => {
    box.hidden = true;
    localStorage.setItem(putAway, Date.now());
  });
  findState().catch(() => "unable").then(state => {
    if (!("optional" in box.dataset) || Date.now() - localStorage.getItem(putAway) > month) show(state);
  });
}
