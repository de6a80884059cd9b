// Keeps a page in its tab: what a step opens loads here, and files are kept for the engine instead of being saved.

const blobs = new Map(), openWindow = window.open;
let isStepping = false, madeFile = null;

// WebRTC is the one thing that doesn't go through a proxy.
delete window.RTCPeerConnection;
delete window.webkitRTCPeerConnection;

const namesFrame = target => ['', '_self', '_top', '_parent'].includes(target || '') || hasFrame(top, target);

function hasFrame(view, name) {
  try {
    if (view.name === name) return true;
  } catch {}  // of another origin
  for (let at = 0; at < view.length; at++) if (hasFrame(view[at], name)) return true;
  return false;
}

window.open = (url, target, ...rest) => {
  if (!isStepping || !url || (target && namesFrame(target))) return openWindow(url, target, ...rest);
  location.assign(url);
  return null;
};

function stayInTab(element) {
  const target = element?.getAttribute('target') ?? document.querySelector('base[target]')?.target;
  if (isStepping && element && !namesFrame(target)) element.setAttribute('target', '_self');
}
addEventListener('click', event => stayInTab(event.composedPath().find(node => node.localName === 'a')), true);
addEventListener('submit', event => stayInTab(event.target), true);
spy(HTMLFormElement.prototype, 'submit', function () { stayInTab(this); });
spy(HTMLElement.prototype, 'click', function () { if (this.localName === 'a') stayInTab(this); });

// Pages revoke a blob's URL as soon as they have clicked it.
const createObjectURL = URL.createObjectURL;
URL.createObjectURL = blob => {
  const url = createObjectURL(blob);
  if (isStepping) blobs.set(url, blob);
  return url;
};

window.navigation?.addEventListener('navigate', event => {
  const url = event.destination.url, isMade = /^(blob|data):/.test(url);
  if (!isStepping || !event.cancelable || (event.downloadRequest === null && !isMade)) return;
  event.preventDefault();
  if (isMade) madeFile = blobs.get(url) ?? fetch(url).then(response => response.blob());
  else window.setTimeout(() => location.assign(url));
});

/** The media type and the Base64 of a file that the page's script made, if it made one. */
driftkit.takeFile = async () => {
  const blob = await madeFile, reader = new FileReader();
  if (!blob) return null;
  await new Promise(done => { reader.onloadend = done; reader.readAsDataURL(blob); });
  return [blob.type, reader.result.slice(reader.result.lastIndexOf(',') + 1)];
};

driftkit.beginStep = () => {
  isStepping = true;
  madeFile = null;
  blobs.clear();
  expectWork();
  forgetGrids();
};

/** Give a new tab the session storage of the tab that logged in. */
driftkit.restore = byOrigin => {
  for (const [name, value] of Object.entries(byOrigin[window.origin] ?? {})) {
    if (sessionStorage.getItem(name) === null) sessionStorage.setItem(name, value);
  }
};
