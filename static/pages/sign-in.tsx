// The ways in: a password, a one-time link and an invitation.
import type { Me } from 'api-schema';
import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { Button, Form, Input } from '../components/form';
import { Loaded, Notice } from '../components/layout';
import { get, lookUp, post, type Reply } from '../lib/api';
import { forgetAnswers } from '../lib/query';
import { href, redirect, useTitle } from '../lib/router';

function Door({ title, children }: { title: string; children: ComponentChildren }) {
  useTitle(title);
  // Whoever comes in next must not see what the last person loaded.
  useLayoutEffect(forgetAnswers, []);
  return (
    <main class="door">
      <img src="static/icon.svg" alt="" width={40} height={40} />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

function PasswordForm({ onDone }: { onDone?: () => void }) {
  return (
    <Form
      action="Sign in"
      onSubmit={(values) =>
        post('/sign-in', {}, { name: values.text('name'), password: values.secret('password') }).then(onDone)
      }
    >
      <Input label="Name" name="name" autocomplete="username" required autofocus />
      <Input label="Password" name="password" type="password" autocomplete="current-password" required />
    </Form>
  );
}

export function SignInPage({ onDone, problem }: { onDone?: () => void; problem?: Error }) {
  return (
    <Door title="Sign in to Warpwatch">
      {problem && <Notice tone="red">{problem.message}</Notice>}
      <PasswordForm onDone={onDone} />
      <p class="muted">No password? Open the link that the server prints when it starts, or ask an admin for one.</p>
      {problem && <a href="#/">Go on, if you are signed in already</a>}
    </Door>
  );
}

/** Somebody who is signed in is asked first, since the link may have been meant for another person. */
export function LinkSignInPage({ code }: { code: string }) {
  const [problem, setProblem] = useState<Error>();
  const [me, setMe] = useState<Me>();
  const enter = () => redirect('#/');
  const signIn = () => post('/sign-in/code', {}, { code }).then(enter, setProblem);
  useEffect(() => void get('/me', {}).then(setMe, signIn), []);
  if (problem) return <SignInPage problem={problem} onDone={enter} />;
  if (!me) return <Door title="Signing in…">{null}</Door>;
  return (
    <Door title={`You are signed in as ${me.name}`}>
      <p>This link signs this browser in as whoever it was made for, and then no longer works for them.</p>
      <Form action="Use the link" buttons={<Button onClick={enter}>Stay {me.name}</Button>} onSubmit={signIn} />
    </Door>
  );
}

export function NewPasswordInput({ label }: { label: string }) {
  return (
    <Input
      label={label}
      name="password"
      type="password"
      autocomplete="new-password"
      minLength={10}
      help="At least 10 characters."
      required
    />
  );
}

function Acceptance({ code, project, me }: { code: string; project: string; me?: Me }) {
  const [hasAccount, setHasAccount] = useState(false);
  // A fresh load, because what this page knows of the person and their projects has just changed.
  const enter = () => {
    history.replaceState(null, '', href(['p', project]));
    location.reload();
  };
  if (me) return <Form action={`Join as ${me.name}`} onSubmit={() => post('/me/projects', {}, { code }).then(enter)} />;
  if (hasAccount) return <PasswordForm />;
  return (
    <>
      <Form
        action="Create account"
        onSubmit={(values) =>
          post('/sign-up', {}, { code, name: values.text('name'), password: values.secret('password') }).then(enter)
        }
      >
        <Input label="Name" name="name" autocomplete="username" help="Letters, digits and . _ - @ +" required />
        <NewPasswordInput label="Password" />
      </Form>
      <Button look="link" onClick={() => setHasAccount(true)}>
        I have an account already
      </Button>
    </>
  );
}

export function InvitePage({ code, me }: { code: string; me?: Me }) {
  const [offer, setOffer] = useState<{ data?: Reply<'post', '/invitation'>; error?: Error }>({});
  const reload = () =>
    void lookUp('/invitation', {}, { code }).then(
      (data) => setOffer({ data }),
      (error) => setOffer({ error }),
    );
  useEffect(reload, [code]);
  return (
    <Door title={offer.data ? `Join ${offer.data.project}` : 'Invitation'}>
      <Loaded query={{ ...offer, reload }}>
        {({ project, role, invited_by }) => (
          <>
            <p class="muted">
              {invited_by} invited you to this Warpwatch project, with the role of {role}.
            </p>
            <Acceptance code={code} project={project} me={me} />
          </>
        )}
      </Loaded>
      {offer.error && <a href="#/">{me ? 'Go to the dashboard' : 'Sign in, if you have joined already'}</a>}
    </Door>
  );
}
