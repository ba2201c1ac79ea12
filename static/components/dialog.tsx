// One modal dialog at a time, opened from anywhere.
import { type ComponentChildren, isValidElement, type VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useListeners } from '../lib/listeners';
import { onNavigation } from '../lib/router';
import { Form, type FormProps, type FormValues } from './form';
import { Icon } from './icon';

const dialogs = new EventTarget();

const show = (dialog: VNode | undefined) => void dialogs.dispatchEvent(new CustomEvent('open', { detail: dialog }));

/** Shows a component that renders a Dialog, in place of the one that is open. */
export const openDialog = (dialog: VNode) => show(dialog);

export const closeDialog = () => show(undefined);

export function DialogHost() {
  const [dialog, setDialog] = useState<VNode>();
  useListeners((signal) => {
    dialogs.addEventListener('open', (event) => setDialog((event as CustomEvent<VNode>).detail), { signal });
    onNavigation(closeDialog, signal);
  }, []);
  return dialog;
}

interface DialogProps {
  title: string;
  wide?: boolean;
  children?: ComponentChildren;
}

export function Dialog({ title, wide, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    // Closing it, unlike removing it, gives the focus back.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} class={wide ? 'wide' : undefined} aria-labelledby={id} onCancel={closeDialog}>
      <h2 id={id}>{title}</h2>
      {children}
      <button type="button" class="close" aria-label="Close" onClick={closeDialog}>
        <Icon name="close" />
      </button>
    </dialog>
  );
}

/** Closes the dialog of a form that was accepted. After a slow reply another dialog may be open, and that one stays. */
export function finishDialog(values: FormValues, form: HTMLFormElement) {
  values.markSent();
  if (form.isConnected) closeDialog();
}

/** Gives up its form's draft, and closes the dialog. */
export function CancelButton() {
  const cancel = (form: HTMLFormElement | null) => {
    form?.reset();
    closeDialog();
  };
  return (
    <button type="button" class="button" onClick={(event) => cancel(event.currentTarget.form)}>
      Cancel
    </button>
  );
}

/** Closes once its form has been accepted, unless `onSubmit` returns the dialog that follows. */
export function FormDialog({ title, wide, onSubmit, ...form }: DialogProps & FormProps) {
  const submit: FormProps['onSubmit'] = async (values, element) => {
    const result = await onSubmit(values, element);
    finishDialog(values, element);
    if (isValidElement(result)) openDialog(result);
  };
  return (
    <Dialog title={title} wide={wide}>
      <Form {...form} onSubmit={submit} buttons={<CancelButton />} />
    </Dialog>
  );
}

interface Question {
  title: string;
  text: string;
  action: string;
}

/** Asks before something that can't be undone. */
export function confirmThen(question: Question, act: () => Promise<unknown>) {
  openDialog(
    <FormDialog title={question.title} action={question.action} danger onSubmit={act}>
      <p>{question.text}</p>
    </FormDialog>,
  );
}
