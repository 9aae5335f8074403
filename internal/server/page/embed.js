// This runs on the host's own site, inside a function that embed.go gives the settings.
//   <iframe data-pencil>   grows and shrinks with the page in it;
//   <a data-pencil>        opens its page in a dialog.
// Styles are set one by one, which a site's content policy allows.
const loaded = window.pencilOrigins ??= new Set();
if (loaded.has(settings.origin) || !settings.sites.includes(location.origin)) return;
loaded.add(settings.origin);

const frames = () => [...document.querySelectorAll("iframe[data-pencil]")];

addEventListener("message", ({origin, source, data}) => {
  const frame = origin === settings.origin && frames().find(frame => frame.contentWindow === source);
  if (!frame) return;
  const dialog = frame.closest("dialog[data-pencil]");
  if (dialog) {
    if (data.pencil === "escape") dialog.close();
    if (data.pencil === "booked") dialog.onclose = () => dialog.remove();
  } else if (data.pencil === "height") {
    frame.style.height = data.height + frame.offsetHeight - frame.clientHeight + "px";
  } else if (data.pencil === "next" && frame.getBoundingClientRect().top < 0) {
    frame.scrollIntoView();
  }
});

// A frame may have loaded before this script.
frames().forEach(frame => frame.contentWindow?.postMessage({pencil: "measure"}, "*"));

function make(tag, properties, style) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  return element;
}

// A dialog is kept when it is closed, with whatever was typed in it, until something is booked there.
const dialogs = new WeakMap();
function dialogOf(link) {
  if (dialogs.get(link)?.isConnected) return dialogs.get(link);
  const dialog = make("dialog", {ariaLabel: settings.title}, {
    width: "min(62rem, 100%)", height: "min(54rem, 100%)", maxWidth: "none", maxHeight: "none", margin: "auto",
    padding: 0, border: 0, borderRadius: "min(1rem, max(0px, 100vw - 62rem))", overflow: "hidden", background: "#222",
  });
  const close = make("button", {type: "button", textContent: settings.close + " ×", onclick: () => dialog.close()}, {
    all: "revert", display: "block", height: "44px", marginLeft: "auto", padding: "0 16px", border: 0,
    background: "none", color: "#fff", font: "16px system-ui, sans-serif", cursor: "pointer",
  });
  const frame = make("iframe", {src: link.href, title: settings.title}, {display: "block", width: "100%", height: "calc(100% - 44px)", border: 0, background: "#fff"});
  dialog.dataset.pencil = frame.dataset.pencil = "";
  dialog.onclick = ({target}) => target === dialog && dialog.close();
  dialog.append(close, frame);
  document.body.append(dialog);
  dialogs.set(link, dialog);
  return dialog;
}

addEventListener("click", event => {
  const link = event.target.closest?.("a[data-pencil]");
  if (link?.origin !== settings.origin || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  dialogOf(link).showModal();
});
