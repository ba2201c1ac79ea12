import type { ButtonHTMLAttributes, ComponentChildren, InputHTMLAttributes, TargetedSubmitEvent } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { clearSent, type Draft, isEdited, readDraft, useDraft, useStoredValue } from '../lib/drafts';
import { pageCaughtUp } from '../lib/query';
import { Icon, type IconName } from './icon';
import { Notice } from './layout';
import { attempt } from './toast';

interface ButtonProps extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, 'onClick' | 'class'> {
  look?: 'primary' | 'danger' | 'small' | 'link';
  icon?: IconName;
  /** A failure is shown in a toast, and further clicks are ignored until the page shows the result. */
  onClick: () => unknown;
}

export function Button({ look, icon, onClick, children, ...attributes }: ButtonProps) {
  const [busy, setBusy] = useState(false);
  const click = async () => {
    if (busy) return;
    setBusy(true);
    await attempt(onClick);
    await pageCaughtUp();
    setBusy(false);
  };
  return (
    <button
      type="button"
      class={look === 'link' ? look : `button ${look ?? ''}`}
      aria-disabled={busy}
      onClick={click}
      {...attributes}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export class FormValues extends FormData {
  private readonly sent: Draft;

  constructor(private readonly form: HTMLFormElement) {
    super(form);
    this.sent = readDraft(form);
  }

  /** Clears these values from the form and its draft. What has been typed since stays. */
  markSent() {
    clearSent(this.form, this.sent);
  }

  /** Those of the settings whose field of the same name was edited. A save of only these keeps a colleague's. */
  edited<Settings extends object>(settings: Settings): Partial<Settings> {
    const hasEdit = (name: string) =>
      [...this.form.querySelectorAll<HTMLInputElement>(`[name=${name}]`)].some(isEdited);
    return Object.fromEntries(Object.entries(settings).filter(([name]) => hasEdit(name))) as Partial<Settings>;
  }

  text(name: string): string {
    return String(this.get(name) ?? '').trim();
  }

  /** Undefined where the field is empty, so that JSON leaves it out. */
  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  /** Those of the named fields that are not empty. */
  filled<Name extends string>(names: readonly Name[]): Partial<Record<Name, string>> {
    return Object.fromEntries(names.map((name) => [name, this.optional(name)])) as Partial<Record<Name, string>>;
  }

  words(name: string): string[] {
    return this.text(name).match(/[^\s,]+/g) ?? [];
  }

  /** As typed: spaces at the ends of a password count. */
  secret(name: string): string {
    return String(this.get(name));
  }
}

export interface FormProps {
  /** The submit button's text. */
  action: string;
  danger?: boolean;
  /** A name to keep what is typed under, until the form is reset. */
  draft?: string;
  /** A name that the same draft may have been kept under before. */
  formerDraft?: string;
  /** Further buttons. */
  buttons?: ComponentChildren;
  onSubmit: (values: FormValues, form: HTMLFormElement) => unknown;
  children?: ComponentChildren;
}

/** The server's message begins with the API's name for a field, where people know it by its label. */
const withLabel = (message: string, form: HTMLFormElement | null) =>
  message.replace(/^\w+(?= (must|needs|takes|has|can't) )/, (name) => {
    const label = form?.querySelector<HTMLInputElement>(`.field [name="${name.toLowerCase()}"]`)?.labels?.[0];
    return label ? `“${label.textContent}”` : name;
  });

/** Keeps what was typed when the server refuses it, and says why. */
export function Form({ action, danger, draft, formerDraft, buttons, onSubmit, children }: FormProps) {
  const element = useRef<HTMLFormElement>(null);
  const [state, setState] = useState<{ busy?: boolean; error?: Error }>({});
  useDraft(element, draft, formerDraft);
  const submit = async (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    try {
      await onSubmit(new FormValues(event.currentTarget), event.currentTarget);
      setState({});
    } catch (error) {
      setState({ error: error as Error });
    }
  };
  return (
    <form ref={element} class="form" onSubmit={submit}>
      {children}
      {state.error && <Notice tone="red">{withLabel(state.error.message, element.current)}</Notice>}
      <div class="row">
        <button type="submit" class={danger ? 'button danger' : 'button primary'} aria-disabled={state.busy}>
          {action}
        </button>
        {buttons}
      </div>
    </form>
  );
}

interface Labelled {
  label: string;
  name: string;
  help?: string;
}

function Field(props: Omit<Labelled, 'name'> & { children: (link: { id: string }) => ComponentChildren }) {
  const id = useId();
  const link = { id, 'aria-describedby': props.help && `${id}-help` };
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.children(link)}
      {props.help && <small id={`${id}-help`}>{props.help}</small>}
    </div>
  );
}

type InputProps = Labelled &
  Pick<
    InputHTMLAttributes<HTMLInputElement>,
    'required' | 'placeholder' | 'autocomplete' | 'pattern' | 'minLength' | 'autofocus'
  > & {
    type?: 'password' | 'url';
    defaultValue?: string;
    suggestions?: Choice[];
    /** Keeps it out of the form's draft. */
    secret?: boolean;
  };

export function Input({ label, help, suggestions, type, secret, defaultValue, ...attributes }: InputProps) {
  const input = useStoredValue(defaultValue);
  return (
    <Field label={label} help={help}>
      {(link) => (
        <>
          <input
            ref={input}
            type={(type ?? 'text') as 'text'}
            list={`${link.id}-list`}
            autocomplete="off"
            spellcheck={false}
            data-secret={secret}
            {...link}
            {...attributes}
          />
          <datalist id={`${link.id}-list`}>
            {suggestions
              ?.map((choice) => [choice].flat())
              .map(([value, label]) => (
                <option key={value} value={value} label={label} />
              ))}
          </datalist>
        </>
      )}
    </Field>
  );
}

/** Submits its form on Ctrl+Enter. */
export function TextArea({ label, help, ...attributes }: Labelled & { required?: boolean; placeholder?: string }) {
  return (
    <Field label={label} help={help}>
      {(link) => (
        <textarea
          rows={3}
          onKeyDown={(event) => {
            if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
          }}
          {...link}
          {...attributes}
        />
      )}
    </Field>
  );
}

/** A value that is its own label, or a value and a label. */
export type Choice = string | readonly [value: string, label: string];

export function Options({ choices, initial }: { choices: readonly Choice[]; initial?: string }) {
  return choices.map((choice) => {
    const [value, label] = typeof choice === 'string' ? [choice, choice] : choice;
    return (
      <option key={value} value={value} {...{ defaultSelected: value === initial }}>
        {label}
      </option>
    );
  });
}

interface SelectProps extends Labelled {
  choices: readonly Choice[];
  initial?: string;
  onChange?: (value: string) => void;
}

export function Select({ label, name, help, onChange, ...options }: SelectProps) {
  return (
    <Field label={label} help={help}>
      {(link) => (
        <select name={name} onChange={(event) => onChange?.(event.currentTarget.value)} {...link}>
          <Options {...options} />
        </select>
      )}
    </Field>
  );
}

export function Checkbox({ label, help, ...attributes }: Labelled & { value?: string; defaultChecked?: boolean }) {
  return (
    <label class="checkbox">
      <input type="checkbox" {...attributes} />
      <span>
        {label} {help && <small class="block">{help}</small>}
      </span>
    </label>
  );
}

export function Fieldset({ legend, children }: { legend: string; children: ComponentChildren }) {
  return (
    <fieldset>
      <legend>{legend}</legend>
      {children}
    </fieldset>
  );
}
