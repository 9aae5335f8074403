// <form data-passkey="create|get" data-options="/path" hidden> is shown where passkeys work.
// On submit its fields are posted to data-options, which answers with WebAuthn's
// {"publicKey": …}; the form is then sent with the result in a field named "credential".
// An answer of {"instead": "/path"} leads there, with no prompt.
// An element with data-passkey-error, inside the form, is told what went wrong.
// One with data-no-passkey is shown only where passkeys do not work.
const usable = window.PublicKeyCredential?.parseRequestOptionsFromJSON;
const show = () => {
  document.querySelectorAll("form[data-passkey][hidden]").forEach(form => form.hidden = false);
  document.querySelectorAll("[data-no-passkey]").forEach(note => note.remove());
};
if (usable) {
  show();
  new MutationObserver(show).observe(document.body, {childList: true, subtree: true});
}

// A second click must not start a second prompt, which would end the first.
let busyUntil = 0;
addEventListener("pageshow", () => busyUntil = 0);

addEventListener("submit", async event => {
  const form = event.target;
  if (!form.dataset.passkey || event.defaultPrevented) return;
  event.preventDefault();
  if (performance.now() < busyUntil) return;
  busyUntil = Infinity;
  form.querySelector("[name=credential]")?.remove();
  try {
    const answer = await fetch(form.dataset.options, {method: "POST", body: new URLSearchParams(new FormData(form))});
    if (!answer.ok) throw new Error(await answer.text());
    const {publicKey, instead} = await answer.json();
    if (instead) return location.assign(instead);
    const credential = form.dataset.passkey === "create"
      ? await navigator.credentials.create({publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(publicKey)})
      : await navigator.credentials.get({publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(publicKey)});
    form.append(Object.assign(document.createElement("input"), {type: "hidden", name: "credential", value: JSON.stringify(credential)}));
    form.submit();
    // Later it is someone who stopped the page, and tries again.
    busyUntil = performance.now() + 5000;
  } catch (error) {
    busyUntil = 0;
    const note = form.querySelector("[data-passkey-error]");
    note.textContent = error.name === "NotAllowedError" ? "The passkey was not used. Try again." : error.message;
    note.hidden = false;
  }
});
