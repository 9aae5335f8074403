// The script of the pages that send and take links.
//   <button data-share="…" data-url="…">   hands a link to the phone's share sheet, where there is one;
//   <form data-at-once>                    is sent when someone comes to the page, but not when they come back to it;
//   <a data-join="?next=…">                joins by the friend's link that the address's fragment has.
for (const button of document.querySelectorAll("[data-share]")) {
  button.hidden = !navigator.share;
  // Closing the sheet rejects, and needs no answer.
  button.addEventListener("click", () => navigator.share({text: button.dataset.share, url: button.dataset.url}).catch(() => {}));
}

// A friend's link stays in the fragment through joining or signing in, so that no address of a request has its secret.
const friendsLink = (() => {
  try {
    return new URL(decodeURIComponent(location.hash.slice(1)));
  } catch {
    return null;
  }
})();
if (friendsLink) {
  const field = document.querySelector("[data-at-once] [name=link]"), join = document.querySelector("[data-join]");
  if (field) field.value = friendsLink;
  else for (const form of document.forms) form.action += location.hash;
  if (join) join.href += `${friendsLink.host}~${friendsLink.pathname.split("/").pop()}${join.dataset.join}${location.hash}`;
} else {
  document.querySelector("[data-join]")?.parentElement.remove();
}

const atOnce = document.querySelector("form[data-at-once]");
if (atOnce?.checkValidity() && performance.getEntriesByType("navigation")[0]?.type === "navigate") atOnce.requestSubmit();
