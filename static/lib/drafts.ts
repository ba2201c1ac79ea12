// What has been typed into a form and not sent. It lasts as long as the tab, and only its author gets it back.
import type { RefObject } from 'preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';
import { useListeners } from './listeners';
import { MeContext, ProjectContext } from './session';

const PREFIX = 'draft ';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
export type Draft = Record<string, string | boolean>;

const keptControls = (form: HTMLFormElement) => [
  ...form.querySelectorAll<Control>('[name]:not([type=password], [data-secret])'),
];

const isCheckbox = (control: Control): control is HTMLInputElement & { type: 'checkbox' } =>
  control.type === 'checkbox';

/** Whether it differs from what the page had put there. */
export function isEdited(control: Control): boolean {
  if (control instanceof HTMLSelectElement) {
    const initial = [...control.options].findIndex((option) => option.defaultSelected);
    return control.selectedIndex !== Math.max(0, initial);
  }
  if (isCheckbox(control)) return control.checked !== control.defaultChecked;
  return control.value !== control.defaultValue;
}

/** The checkboxes of a group share their name. */
const keyOf = (control: Control) => (isCheckbox(control) ? `${control.name} ${control.value}` : control.name);

export function readDraft(form: HTMLFormElement): Draft {
  const edited = keptControls(form).filter(isEdited);
  return Object.fromEntries(
    edited.map((control) => [keyOf(control), isCheckbox(control) ? control.checked : control.value]),
  );
}

function restore(form: HTMLFormElement, draft: Draft) {
  for (const control of keptControls(form)) {
    const value = draft[keyOf(control)];
    if (value === undefined) continue;
    Object.assign(control, isCheckbox(control) ? { checked: value } : { value });
    control.closest('details')?.setAttribute('open', '');
  }
}

const stored = (key: string): Draft => JSON.parse(sessionStorage.getItem(key) ?? '{}');

function store(key: string, draft: Draft) {
  if (Object.keys(draft).length) sessionStorage.setItem(key, JSON.stringify(draft));
  else sessionStorage.removeItem(key);
}

/** Where both drafts have text in a field, it is joined. */
function moveDraft(from: string, to: string) {
  const draft = stored(to);
  for (const [field, value] of Object.entries(stored(from))) {
    const own = draft[field];
    draft[field] = typeof own === 'string' && own !== value ? `${own}\n\n${value}` : value;
  }
  store(from, {});
  store(to, draft);
}

/**
 * Keeps a form's edited fields under a name, until the form is reset. It leaves out passwords and secrets.
 * It takes over what was kept under `formerName`.
 */
export function useDraft(form: RefObject<HTMLFormElement | null>, name?: string, formerName?: string) {
  const owner = `${PREFIX}${useContext(ProjectContext)?.name} ${useContext(MeContext)?.name}`;
  const key = name && `${owner} ${name}`;
  useLayoutEffect(() => {
    const element = form.current;
    if (!key || !element) return;
    if (formerName) moveDraft(`${owner} ${formerName}`, key);
    restore(element, stored(key));
    const keep = () => store(key, readDraft(element));
    // A form whose name has changed may hold text already.
    keep();
    // These stay when the form goes: the reply to it may come after its page was left.
    element.oninput = keep;
    element.onreset = () => store(key, {});
  }, [key]);
}

/** Resets a form but for what was typed since `sent` was read from it. In a text area, that is the start of a new message. */
export function clearSent(form: HTMLFormElement, sent: Draft) {
  const rest = Object.entries(readDraft(form)).flatMap(([field, value]) => {
    const before = sent[field];
    if (value === before) return [];
    const goesOn = form.elements.namedItem(field) instanceof HTMLTextAreaElement && `${value}`.startsWith(`${before}`);
    return [[field, goesOn ? `${value}`.slice(`${before}`.length).trimStart() : value]];
  });
  form.reset();
  restore(form, Object.fromEntries(rest));
  form.dispatchEvent(new Event('input'));
}

/**
 * Lets a field follow its stored value, except while it is edited. The browser stops that at the first key, after which
 * a colleague's change would make the old value look like an edit.
 */
export function useStoredValue(value: string | undefined) {
  const input = useRef<HTMLInputElement>(null);
  useListeners(
    (signal) => {
      const element = input.current;
      if (!element || value === undefined) return;
      const follow = () => Object.assign(element, { defaultValue: value, value });
      if (!isEdited(element)) follow();
      element.form?.addEventListener('reset', follow, { signal });
    },
    [value],
  );
  return input;
}

/** For signing out on purpose or, with a name, for a project that has been deleted. */
export function forgetDrafts(project?: string) {
  const prefix = project ? `${PREFIX}${project} ` : PREFIX;
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(prefix)) sessionStorage.removeItem(key);
}
