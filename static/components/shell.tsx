// The bar at the top of every page, and what it opens.
import type { ComponentChildren } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { post } from '../lib/api';
import { forgetDrafts } from '../lib/drafts';
import { capitalize } from '../lib/format';
import { useKeys } from '../lib/keys';
import { go, href } from '../lib/router';
import { ProjectContext, useMe } from '../lib/session';
import { applyTheme, currentTheme, THEMES } from '../lib/theme';
import { useUploads } from '../lib/uploads';
import { Dialog, openDialog } from './dialog';
import { Button } from './form';
import { Icon } from './icon';
import { Notice, Tabs } from './layout';
import { Menu } from './menu';
import { Badge } from './text';

const PAGES = ['overview', 'issues', 'compare', 'reports', 'lanes', 'mutes', 'activity', 'settings'];

const SHORTCUTS = {
  Anywhere: [
    ['1 2 3 4', 'Overview, Issues, Compare, Reports'],
    ['z', 'Undo the last action'],
    ['?', 'This list'],
  ],
  Issues: [
    ['/', 'Search'],
    ['j k', 'Next or previous issue'],
    ['Enter', 'Open it'],
    ['x', 'Select it'],
    ['Esc', 'Select none'],
  ],
  Triage: [
    ['r', 'Resolve'],
    ['u', 'Mark as unresolved'],
    ['m', 'Mute'],
    ['v', 'The vendor’s bug'],
    ['a', 'Assign'],
    ['i', 'Assign to me'],
    ['p', 'Set the priority'],
    ['c', 'Comment'],
  ],
  Log: [
    ['n p', 'Next or previous record'],
    ['/', 'Search'],
    ['Enter', 'Next match; with Shift, the previous'],
  ],
} as const;

function showShortcuts() {
  openDialog(
    <Dialog title="Keyboard shortcuts" wide>
      <div class="shortcuts">
        {Object.entries(SHORTCUTS).map(([group, shortcuts]) => (
          <div key={group}>
            <h3>{group}</h3>
            {shortcuts.map(([keys, action]) => (
              <p key={keys}>
                <span>{action}</span>
                {keys.split(' ').map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </p>
            ))}
          </div>
        ))}
      </div>
    </Dialog>,
  );
}

function AccountMenu() {
  const me = useMe();
  const [theme, setTheme] = useState(currentTheme);
  const themes = THEMES.map((choice) => ({
    label: `${capitalize(choice)} theme`,
    checked: choice === theme,
    run() {
      applyTheme(choice);
      setTheme(choice);
    },
  }));
  return (
    <Menu
      name={`Account of ${me.name}`}
      label={
        <>
          <Icon name="person" />
          <span class="clip wide-only">{me.name}</span>
        </>
      }
      items={[
        { label: 'Account', run: () => go('#/account') },
        me.server_admin && { label: 'Server', run: () => go('#/server') },
        { label: 'Keyboard shortcuts', run: showShortcuts },
        ...themes,
        me.via === 'session' && { label: 'Sign out', run: () => post('/sign-out', {}).then(() => forgetDrafts()) },
      ]}
    />
  );
}

function PasswordOffer() {
  const me = useMe();
  const [dismissed, setDismissed] = useState(() => sessionStorage.getItem('password-offer') === me.name);
  if (dismissed || me.via !== 'session' || me.needs_current_password) return null;
  const dismiss = () => {
    sessionStorage.setItem('password-offer', me.name);
    setDismissed(true);
  };
  return (
    <Notice tone="blue">
      You signed in with a one-time link. <a href="#/account">Set a password</a> to come back without one.{' '}
      <Button look="link" onClick={dismiss}>
        Not now
      </Button>
    </Notice>
  );
}

/** It tells how the uploads are going on whichever page is open. */
function UploadLink({ project }: { project: string }) {
  const uploads = useUploads(project);
  const sending = uploads.filter((item) => item.sending).length;
  const failed = uploads.filter((item) => item.error).length;
  return (
    <a class="button" href={href(['p', project, 'upload'])}>
      <Icon name="upload" />
      Upload
      {sending > 0 && <Badge tone="blue">{sending} to go</Badge>}
      {failed > 0 && <Badge tone="red">{failed} failed</Badge>}
    </a>
  );
}

export function Shell({ path, children }: { path: string[]; children: ComponentChildren }) {
  const me = useMe();
  const project = useContext(ProjectContext);
  const main = useRef<HTMLElement>(null);
  const current = path[0] === 'p' && path[1] === project?.name ? (path[2] ?? 'overview') : undefined;
  const pageHref = (page: string) => href(['p', project?.name ?? '', ...(page === 'overview' ? [] : [page])]);
  const pages = project ? PAGES : [];
  useKeys({
    '?': showShortcuts,
    ...Object.fromEntries(pages.slice(0, 4).map((page, index) => [index + 1, () => go(pageHref(page))])),
  });

  return (
    <>
      <header class="top-bar">
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href="#/">
          <img src="static/icon.svg" alt="Warpwatch" width={24} height={24} />
        </a>
        {project && (
          <Menu
            name={`Project ${project.name}`}
            label={<strong class="clip">{project.name}</strong>}
            items={[
              ...me.projects.map(({ name }) => ({
                label: name,
                checked: name === project.name,
                run: () => go(href(['p', name])),
              })),
              me.server_admin && { label: 'New project…', run: () => go('#/server/new-project') },
            ]}
          />
        )}
        <Tabs
          label="Project"
          tabs={pages.map((page) => ({ name: capitalize(page), href: pageHref(page), current: page === current }))}
        />
        {project?.permissions.includes('upload') && <UploadLink project={project.name} />}
        <AccountMenu />
      </header>
      <main ref={main} tabIndex={-1}>
        {path[0] !== 'account' && <PasswordOffer />}
        {children}
      </main>
    </>
  );
}
