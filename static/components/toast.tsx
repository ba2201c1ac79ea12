import { useLayoutEffect, useState } from 'preact/hooks';
import { apiEvents, isRefusal } from '../lib/api';
import { useKeys } from '../lib/keys';
import { useListeners } from '../lib/listeners';
import { onNavigation } from '../lib/router';
import { Icon } from './icon';

interface Toast {
  text: string;
  failed?: boolean;
  undo?: () => Promise<unknown>;
}

const SHOWN_MS = 10000;
const toasts = new EventTarget();

/** The message of the last change, for as long as its Undo is on offer. */
let undoable: Toast | undefined;

function draw(toast: Toast | undefined) {
  toasts.dispatchEvent(new CustomEvent('show', { detail: toast }));
}

function show(toast: Toast | undefined) {
  undoable = toast?.undo && !toast.failed ? toast : undefined;
  draw(toast);
}

const dismissToast = () => show(undefined);

/** For while a change is on its way, when Undo would take back the one before it. */
export const suspendToast = () => draw(undefined);

export function notify(text: string, undo?: Toast['undo']) {
  show({ text, undo });
}

/** An action that did nothing leaves the last change's Undo on offer. */
export function notifyNoChange(caveat = '') {
  draw({
    text: `Nothing has changed.${caveat}${undoable ? ` Before that: ${undoable.text}` : ''}`,
    undo: undoable?.undo,
  });
}

/** It shows until the next change succeeds, or the person goes elsewhere. */
export function notifyFailure(text: string) {
  show({ text, failed: true });
}

/** Runs an action that has no form of its own to show a failure in. */
export async function attempt(action: () => unknown) {
  try {
    await action();
  } catch (error) {
    notifyFailure((error as Error).message);
  }
}

export function ToastHost() {
  const [toast, setToast] = useState<Toast>();
  useListeners((signal) => {
    const dropFailure = () => setToast((shown) => (shown?.failed ? undefined : shown));
    toasts.addEventListener('show', (event) => setToast((event as CustomEvent<Toast>).detail), { signal });
    apiEvents.addEventListener('change', dropFailure, { signal });
    onNavigation(dropFailure, signal);
    // An Undo doesn't pass to whoever signs in next.
    signal.addEventListener('abort', dismissToast);
  }, []);
  useLayoutEffect(() => {
    if (!toast || toast.failed) return;
    const timer = setTimeout(dismissToast, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);

  const undo = () => {
    dismissToast();
    toast?.undo?.().then(
      () => notify('Undone.'),
      (error) => show({ text: error.message, failed: true, undo: isRefusal(error) ? undefined : toast.undo }),
    );
  };
  useKeys({ z: toast?.undo && undo });

  return (
    <div class="toast-host" role="status" aria-label="Last action">
      {toast && (
        <div class={toast.failed ? 'toast failed' : 'toast'}>
          <Icon name={toast.failed ? 'alert' : 'check'} />
          <span>{toast.text}</span>
          {toast.undo && (
            <button type="button" onClick={undo}>
              {toast.failed ? 'Try again' : 'Undo'}
            </button>
          )}
          <button type="button" aria-label="Dismiss" onClick={dismissToast}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
