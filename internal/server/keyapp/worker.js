// A home's service worker shows push messages, and a page for when there is no connection.
// That page is all that it keeps. Nothing of a person's is stored on the phone.
const offline = "/offline";

addEventListener("install", event => {
  skipWaiting();
  event.waitUntil(caches.open("offline").then(cache => cache.add(offline)));
});

// With preloading, the browser asks for a page exactly as it would without a worker.
addEventListener("activate", event => event.waitUntil(Promise.all([registration.navigationPreload?.enable(), clients.claim()])));

async function load(event) {
  try {
    return await event.preloadResponse ?? await fetch(event.request);
  } catch {
    return await caches.match(offline) ?? Response.error();
  }
}

addEventListener("fetch", event => {
  if (event.request.mode === "navigate" && event.request.method === "GET") event.respondWith(load(event));
});

// A phone ends a subscription whose messages show nothing, so one that cannot be read is shown too.
function read(data) {
  try {
    const {text, path, tag} = data.json();
    const url = new URL(path, origin);
    if (url.origin === origin) return {text, tag, url: url.href};
  } catch {}
  return {text: "Something is new in your inbox", url: origin + "/"};
}

addEventListener("push", event => {
  const {text, tag, url} = read(event.data);
  event.waitUntil(registration.showNotification("Pencil", {body: text, tag, data: {url}, icon: "/icon-192.png", badge: "/icon-badge.png"}));
});

// Another open page is left alone, since it may have something typed in it.
async function show(url) {
  const open = (await clients.matchAll({type: "window"})).find(client => client.url === url);
  return open ? open.focus() : clients.openWindow(url);
}

addEventListener("notificationclick", event => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.url));
});
