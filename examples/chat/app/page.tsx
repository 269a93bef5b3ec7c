"use client";

import { useEffect, useState } from "react";
import type { Message } from "../agent/tools";
import { Chat } from "../components/chat";

interface Opened {
  readonly id: string;
  readonly messages: Message[];
}

function newChat(): Opened {
  const id = crypto.randomUUID();
  document.cookie = `chat=${id}; max-age=2592000; samesite=strict`;
  return { id, messages: [] };
}

async function lastChat(): Promise<Opened> {
  const id = /(?:^|; )chat=([\w-]+)/.exec(document.cookie)?.[1];
  if (id === undefined) return newChat();
  const response = await fetch(`/api/chat/${id}`);
  if (!response.ok) throw new Error(await response.text());
  return { id, messages: await response.json() };
}

export default function Page() {
  const [chat, setChat] = useState<Opened>();
  const [error, setError] = useState<Error>();
  useEffect(() => void lastChat().then(setChat, setError), []);

  return (
    <div className="page">
      <header>
        <img src="/icon.svg" alt="" width={36} height={36} />
        <div>
          <h1>Hob &amp; Spout</h1>
          <p>Support for your orders</p>
        </div>
        <button onClick={() => setChat(newChat())}>New chat</button>
      </header>
      {chat ? (
        <Chat key={chat.id} id={chat.id} saved={chat.messages} />
      ) : (
        error && <p className="error">The chat could not be loaded. {error.message}</p>
      )}
    </div>
  );
}
